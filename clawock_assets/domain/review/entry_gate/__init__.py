"""The screen that a name goes through before it is researched. It authorises nothing."""
