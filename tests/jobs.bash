# The five jobs, for tests/inject-faults, on data that takes several blocks. For each there is:
#   prepare_N   makes the folder as the job finds it, with the results of an earlier day
#   reset_N     does as much for its server
#   job_N       the job, which runs without pipefail
#   state_N     a line for each thing that must change wholly or not at all

sums() {
	cksum "$@" 2>&1 || true
}

sql() {
	psql -XqAt -v ON_ERROR_STOP=1 postgresql:///staging "$@"
}

prepare_1() {
	local name
	mkdir in
	for name in INDIA_20191105_2359 INDIA_20191106_1401 SOUTH_AFRICA_20191106_0900; do
		{ echo sku,qty && seq -f "$name-%.0f,7" 8000; } >in/$name.txt
	done
	echo old >latest.csv
}

job_1() {
	fxls in -n '*.txt' | fxsplit -k stem -d _ country+ date time | fxmax -g country date time |
		fxread --paths --with name | fxwrite -o latest.csv
}

state_1() {
	sums latest.csv in/*
}

prepare_2() {
	printf '%s\n' 'format fixed' row '  account 1-4' '  entry 5-12 int' '  memo 13-' >ledger.layout
	awk 'BEGIN { for (i = 0; i < 40000; i++) printf "%d%08dpaid in\n", 7013 + i % 2, i }' >ledger.dat
	echo old >ledger.csv
}

job_2() {
	fxread -l ledger.layout --begins 7014 ledger.dat | fxwrite -o ledger.csv
}

state_2() {
	sums ledger.csv ledger.dat
}

prepare_3() {
	local name
	mkdir in out
	printf '%s\n' 'format report' 'group order /^ORDER \d/' '  order 7-' \
		'row item /^  \w\w-\d/ in order' '  sku 3-9' '  amount 11-16 money' \
		'end order /^TOTAL/' '  total /TOTAL +(\S+)/ money' '  assert total == sum(amount)' >orders.layout
	for name in north south west; do
		seq -f "ORDER %.0f$name"$'\n  AB-1001   1.10\n  CD-2002   2.20\nTOTAL 3.30' 3000 >in/$name.txt
	done
	echo old >out/north.csv
}

job_3() {
	fxread -l orders.layout --with stem in/*.txt | fxwrite -x _stem -o 'out/{_stem}.csv'
}

state_3() {
	sums out/{north,south,west}.csv in/*
}

prepare_4() {
	local letter
	mkdir waiting
	printf '%s\n' 'format csv' row '  CSV_SKU_Code required match /^[A-Z]\d+$/' >products.layout
	for letter in A B; do
		{ echo CSV_SKU_Code,name && seq -f "$letter%.0f,a product" 300 && echo bad,row; } \
			>waiting/products-$letter.csv
	done
	sql <<-'END'
		CREATE TABLE product (sku text PRIMARY KEY, name text, status text);
		CREATE PROCEDURE sp_product_upsert("ERP_SKU_Code" text, name text, "TC_SyncStatus" text,
			"Allow_Insert" int) LANGUAGE sql AS $$
			INSERT INTO product VALUES ($1, $2, $3)
			ON CONFLICT (sku) DO UPDATE SET name = excluded.name, status = excluded.status $$;
	END
}

reset_4() {
	sql -c "TRUNCATE product; INSERT INTO product VALUES ('A1', 'old', 'old')"
}

job_4() {
	export DB=postgresql:///staging
	fxls waiting -n 'products*.csv' | fxeach --settle 0 --done processed '
		fxread -l products.layout --rejects rejects.csv "$fx_path" |
		fxmap -r CSV_SKU_Code=ERP_SKU_Code "TC_SyncStatus = \"ready\"" "Allow_Insert = 1" |
		fxload "$DB" --call sp_product_upsert'
}

# A file may be loaded and still be waiting, but it is never moved without being loaded.
state_4() {
	local letter loaded
	for letter in A B; do
		loaded=$(sql -c "SELECT * FROM product WHERE sku LIKE '$letter%' ORDER BY sku" | cksum)
		echo "$letter is loaded as $loaded"
		echo "$letter is kept as $(cat ./*/products-$letter*.csv | cksum)"
		[[ ! -e processed/products-$letter.csv ]] || echo "$letter was moved when loaded as $loaded"
	done
}

prepare_5() {
	mkdir out
	echo old | tee groups.fx out/products.txt >out/products.zip
	sql <<-'END'
		CREATE TABLE product_group AS
			SELECT n AS code_prod_group, 'group ' || n AS title FROM generate_series(0, 9) n;
		CREATE TABLE product AS
			SELECT n % 10 AS code_prod_group, 'name ' || md5(n::text) AS name_long,
				timestamp '2015-01-01' AS valid_from, NULL::timestamp AS valid_to
			FROM generate_series(1, 6000) n;
	END
}

reset_5() {
	rm -rf "$FX_SSHD_ROOT/incoming"
	mkdir "$FX_SSHD_ROOT/incoming"
	echo old >"$FX_SSHD_ROOT/incoming/products.zip"
}

job_5() {
	export DB=postgresql:///staging
	fxquery "$DB" --table product_group | fxwrite -o groups.fx
	fxquery "$DB" --table product --valid valid_from,valid_to --as-of '2016-01-01 00:00:00' |
		fxjoin -k code_prod_group groups.fx | fxsort name_long |
		fxwrite -d ';' --eol crlf -o out/products.txt --list |
		fxship --zip out/products.zip --to sftp://partner/incoming/
}

# A zip holds the time, so it is known by its content.
state_5() {
	local zip
	sums groups.fx out/products.txt
	for zip in out/products.zip "$FX_SSHD_ROOT/incoming/products.zip"; do
		echo "$zip $({ unzip -p "$zip" 2>/dev/null || cat "$zip"; } | cksum)"
	done
}
