"""`./dev benchmark`: this collection beside other ways to converge releases."""
