# Prints a report of `accounts` accounts, the same on every run; with `grand`, a grand total too.

# Park and Miller's generator, which is exact in any awk.
function below(limit) {
	seed = seed * 16807 % 2147483647
	return seed % limit
}

function money(cents,    text) {
	text = sprintf("%03d.%02d", cents / 100 % 1000, cents % 100)
	for (cents = int(cents / 100000); cents > 0; cents = int(cents / 1000))
		text = sprintf("%03d,%s", cents % 1000, text)
	sub(/^0+/, "", text)
	return text ~ /^\./ ? "0" text : text
}

function word() {
	return words[1 + below(nwords)]
}

function put(line) {
	if (nlines++ % 56 == 0) {
		printf "ACME ORDERS         RUN 2024-01-31        PAGE %d\n", ++page
		print "    SKU     DESCRIPTION          QTY      AMOUNT\n"
	}
	print line
}

function put_order(    items, cents, total) {
	put(sprintf("  ORDER %04d  %02d/%02d/2024", below(10000), 1 + below(12), 1 + below(28)))
	for (items = 2 + below(7); items > 0; items--) {
		total += cents = below(300000)
		put(sprintf("    %c%c-%04d %-20s %3d %11s", 65 + below(26), 65 + below(26),
		    below(10000), word() " " word() " " word(), 1 + below(999), money(cents)))
		if (below(8) == 0)
			put("            " word() " " word())
	}
	put(sprintf("  ORDER TOTAL %34s", money(total)))
	return total
}

BEGIN {
	seed = 1
	nwords = split("box zinc nail oak shelf glue brass spare bulk paper cup pine", words)
	for (account = 0; account < accounts; account++) {
		put(sprintf("ACCOUNT %05d  %s %s Ltd", account % 100000, word(), word()))
		for (orders = 1 + below(5); orders > 0; orders--)
			all += put_order()
	}
	if (grand)
		put("GRAND TOTAL " money(all))
}
