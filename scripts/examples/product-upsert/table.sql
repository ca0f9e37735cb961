CREATE TABLE product (
	erp_sku_code text PRIMARY KEY,
	name text NOT NULL,
	price numeric(9, 2),
	available date,
	tc_syncstatus text
);
