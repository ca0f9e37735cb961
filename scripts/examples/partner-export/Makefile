database = postgresql:///staging
parameters = parameters.csv
exports = products.txt groups.txt
folder = out
separator = ;
eol = crlf
archive = reference.zip
server = partner
remote_folder = /incoming

products.txt.table = product
products.txt.valid = valid_from,valid_to
products.txt.history = yes
products.txt.join = product_group
products.txt.sort = name_long
products.txt.columns = code,name_long,name_group
product_group.key = code_prod_group
groups.txt.table = product_group
groups.txt.header = no

include fx-export.mk
