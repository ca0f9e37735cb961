# What orders.layout does, by hand: the report of orders.awk as CSV, with its totals checked.
# With `hold`, every row waits in memory for the grand total.

function fail(reason) {
	print FILENAME ":" NR ": " reason >"/dev/stderr"
	exit 1
}

function end_item() {
	if (sku != "")
		rows[nrows++] = lead "," sku "," text "," rest
	sku = ""
}

function cents(amount) {
	return int(amount * 100 + 0.5)
}

BEGIN {
	print "run,account,name,order,date,sku,text,qty,amount,total" (hold ? ",grand" : "")
}

/^    [A-Z][A-Z]-[0-9]/ {
	end_item()
	sku = $1
	text = substr($0, 13, 20)
	sub(/ +$/, "", text)
	amount = $NF
	sub(/,/, "", amount)
	sum += amount
	rest = $(NF - 1) "," amount
	lead = run "," account "," order
	next
}

/^  ORDER [0-9]/ {
	order = $2 "," substr($3, 7, 4) "-" substr($3, 1, 2) "-" substr($3, 4, 2)
	next
}

/^  ORDER TOTAL/ {
	end_item()
	total = $3
	gsub(/,/, "", total)
	if (cents(total) != cents(sum))
		fail("the total differs")
	for (i = 0; i < nrows; i++) {
		if (hold)
			held[nheld++] = rows[i] "," total
		else
			print rows[i] "," total
	}
	all += cents(total)
	nrows = sum = 0
	next
}

/^ACCOUNT / {
	account = $2 "," substr($0, 16)
	next
}

/^            [^ ]/ {
	text = text " " substr($0, 13)
	next
}

/^ACME ORDERS/ {
	run = $4
	getline
	next
}

/^GRAND TOTAL/ {
	gsub(/,/, "", $3)
	if (cents($3) != all)
		fail("the grand total differs")
	for (i = 0; i < nheld; i++)
		print held[i] "," $3
	next
}

NF > 0 {
	fail("a line of no known kind")
}
