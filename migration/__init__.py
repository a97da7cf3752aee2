"""The numbered steps between stored formats."""
