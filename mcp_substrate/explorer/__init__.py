"""The read-only web page that shows a store."""
