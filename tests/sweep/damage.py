"""Ten ways in which a FASTA file, with each sequence on one line, comes to be unusable."""

import gzip

DAMAGE = (
    lambda content: b"",
    lambda content: content[:-40],
    lambda content: content[:-5] + b"!" + content[-4:],
    lambda content: content + b"\n".join(content.split(b"\n")[:2]) + b"\n",
    lambda content: content + b">empty\n",
    lambda content: content.partition(b"\n")[2],
    lambda content: gzip.compress(content)[:-30],
    lambda content: b"PK\3\4\0\0" + content,
    lambda content: b"\n".join(content.split(b"\n")[:2]) + b"\n",
    lambda content: b"<html><body>404 Not Found</body></html>\n",
)
