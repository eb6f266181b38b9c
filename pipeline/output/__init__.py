"""What people read: the report, charts, exports, and tables for a terminal."""
