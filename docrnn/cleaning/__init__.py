"""From a mail or a report to its subject matter."""

from docrnn.cleaning.cleaner import Cleaner

__all__ = ["Cleaner"]
