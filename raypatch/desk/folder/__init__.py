"""Write a folder of fixes."""
