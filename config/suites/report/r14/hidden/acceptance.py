from ops.stickers import sticker_for

assert [sticker_for(s) for s in ("economy", "standard", "priority", "express")] == ["grey", "blue", "orange", "red"]
