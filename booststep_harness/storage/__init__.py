"""Files: reading records, appending them safely, and fetching published data."""
