"""From a mail or a report to its subject matter."""

from docrnn.cleaning.cleaner import Cleaner
from docrnn.cleaning.marks import Reason

__all__ = ["Cleaner", "Reason"]
