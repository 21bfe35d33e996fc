"""Write results to users' files: tables and vectors."""
