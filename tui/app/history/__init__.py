"""The History screen: every compaction and operation of a line."""
