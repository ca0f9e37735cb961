load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	printf 'id\tList price\tqty\n007\t1.10\t3\n008\t\\N\t2\n' >in.fx
}

@test "it renames, then assigns in order, then keeps columns" {
	succeeds "fxmap -c total,id,qty -r 'List price=price' 'qty = qty + 1' 'total = price * qty' <in.fx" \
		'total\tid\tqty\n4.40\t007\t4\n\\N\t008\t3\n'
}

@test "a new column goes last, and the others do not change" {
	succeeds "fxmap '[Row #] = row()' 'state = \"ready\"' <in.fx" \
		'id\tList price\tqty\tRow #\tstate\n007\t1.10\t3\t1\tready\n008\t\\N\t2\t2\tready\n'
}

@test "a copy or a literal keeps its spelling" {
	succeeds "fxmap 'a = [List price]' 'b = 01.50' 'c = null' 'd = if(qty > 2, id, 0)' -x id,qty <in.fx" \
		'List price\ta\tb\tc\td\n1.10\t1.10\t01.50\t\\N\t007\n\\N\t\\N\t01.50\t\\N\t0\n'
}

@test "a computed column keeps its kind for later assignments" {
	succeeds "fxmap 'n = qty * 1.0' 'same = n == qty' 'x = if(same, 1, 2)' -c x <in.fx" 'x\n1\n1\n'
}

@test "renames happen at once, so two columns can swap" {
	succeeds 'fxmap -r id=qty,qty=id -c id,qty <in.fx' 'id\tqty\n3\t007\n2\t008\n'
	succeeds "fxmap -r '[list PRICE]=Price, net' -c '[Price, net]' <in.fx" 'Price, net\n1.10\n\\N\n'
	fails 1 'fxmap -r id=qty <in.fx' 'two columns would be named "qty"'
	fails 1 'fxmap -r qyt=n <in.fx' 'did you mean "qty"?'
}

@test "row() counts on through every block" {
	{ echo n && seq 100000; } >in.fx
	fxmap 'n = row()' <in.fx | cmp - <(echo n && seq 100000)
}

@test "a bad date does not take its neighbour's" {
	printf 'd\n17/05/2022\nsoon\n18/05/2022\n' >in.fx
	try "fxmap --rejects bad.csv 'd = date(d, \"%d/%m/%Y\")' 'e = add_days(d, 1)' <in.fx"
	status_is 0 && stdout_is 'd\te\n2022-05-17\t2022-05-18\n2022-05-18\t2022-05-19\n'
	[[ $(grep -c soon bad.csv) == 1 ]]
}

@test "the earliest bad record is reported, whichever assignment finds it" {
	fails 1 "printf 'a\tb\n1\tx\ny\t1\n' | fxmap 'a = a + 1' 'b = b + 1'" 'record 1' 'b: "x"'
}

@test "no rows keep the new header, and no input stays no input" {
	succeeds "echo a | fxmap 'b = a + 1'" 'a\tb\n'
	succeeds "echo | fxmap -r a=b 'c = b > 1' 'd = if(c, 1, 2)' -c d" '\n'
}

@test "what is no assignment is a usage error" {
	for text in 'qty == 1' 'qty >= 1' '= 1' in.csv; do
		fails 2 "fxmap '$text' <in.fx" "'COL = EXPR'"
	done
	fails 2 'fxmap -r id <in.fx' 'OLD=NEW'
	fails 2 'fxmap -c id -c qty <in.fx' 'give -c once'
}

@test "the newest files can be numbered, and their names rebuilt from words" {
	mkdir in
	touch in/{INDIA_20191105_2359,INDIA_20191106_0101,SOUTH_AFRICA_20191106_0900}.txt
	succeeds "fxls in | fxsplit -k stem -d _ country+ date time | fxmax -g country date time |
		fxmap 'n = row()' -c n,file \
		'file = concat(country, \"_\", word(stem, -2, \"_\"), \"_\", word(stem, -1, \"_\"), \".txt\")'" \
		'n\tfile\n1\tINDIA_20191106_0101.txt\n2\tSOUTH_AFRICA_20191106_0900.txt\n'
}
