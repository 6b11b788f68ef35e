import pathlib
import subprocess
import sys
import tempfile

for text, expected in [("one two three\n", "3"), ("a  b\n\nc d\ne\n", "5"), ("", "0")]:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        sample = pathlib.Path(folder, "sample.txt")
        sample.write_text(text)
        printed = subprocess.check_output([sys.executable, "wordcount.py", sample], text=True)
    assert printed.strip() == expected, (text, printed)
