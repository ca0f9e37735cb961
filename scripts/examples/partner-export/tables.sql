CREATE TABLE product_group (code_prod_group text PRIMARY KEY, name_group text);
INSERT INTO product_group VALUES ('01', 'Fasteners'), ('02', 'Tools');

CREATE TABLE product (code text, name_long text, code_prod_group text,
	valid_from timestamp, valid_to timestamp);
INSERT INTO product VALUES
	('007', 'Nail; zinc', '01', '2015-01-01 00:00:00', NULL),
	('120', 'Hammer', '02', '2015-01-01 00:00:00', '2016-01-01 00:00:00'),
	('120', 'Claw hammer', '02', '2016-01-01 00:00:00', NULL),
	('130', 'Saw', '02', '2016-03-01 09:30:00', NULL);
