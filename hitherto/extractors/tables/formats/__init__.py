"""Reading a file or a data frame as a table of cells. Nothing here touches a store."""
