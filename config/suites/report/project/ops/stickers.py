COLOURS = {"economy": "grey", "standard": "blue", "express": "red"}


def sticker_for(service):
    """The colour that the sorters put on a parcel."""
    return COLOURS[service]
