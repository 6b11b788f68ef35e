from lendly.config import setting
from lendly.errors import LimitReached


def place_hold(queues, email, isbn):
    if sum(email in queue for queue in queues.values()) >= setting("holds", "per_member"):
        raise LimitReached("too many holds")
    queue = queues.setdefault(isbn, [])
    if email not in queue:
        queue.append(email)
    return queue.index(email) + 1
