"""rooflake"""
