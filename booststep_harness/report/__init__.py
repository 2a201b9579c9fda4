"""From finished run folders to statistics, tables and the page. See docs/comparing.md."""
