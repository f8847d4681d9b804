"""How a worklist comes to be: choose its patients, write its entries, put it live."""
