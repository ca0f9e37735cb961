CREATE PROCEDURE sp_product_upsert(erp_sku_code text, name text, price numeric, available date,
	tc_syncstatus text, allow_insert boolean)
LANGUAGE plpgsql AS $$
BEGIN
	UPDATE product p SET (name, price, available, tc_syncstatus) = ($2, $3, $4, $5)
		WHERE p.erp_sku_code = $1;
	IF FOUND THEN
		RETURN;
	ELSIF NOT allow_insert THEN
		RAISE EXCEPTION 'there is no product %', $1;
	END IF;
	INSERT INTO product VALUES ($1, $2, $3, $4, $5);
END $$;
