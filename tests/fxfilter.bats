load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	printf 'id\tcity\tqty\n7014\tLeeds\t5\n17014\tYork\t12\n70145\tLeeds\t30\n' >in.fx
}

@test "it keeps the records for which the expression is true, unchanged" {
	succeeds "fxfilter 'qty > 9 and city == \"Leeds\"' <in.fx" 'id\tcity\tqty\n70145\tLeeds\t30\n'
}

@test "keeping nothing leaves the header, and no input stays no input" {
	succeeds "fxfilter 'qty > 99' <in.fx" 'id\tcity\tqty\n'
	succeeds "echo | fxfilter 'qty > 99' -k id --begins 7 --distinct=city" '\n'
	fails 2 "echo | fxfilter 'qty >'" 'expected a value'
}

@test "--begins and --matches are anchored, on the record or on -k" {
	succeeds 'fxfilter --begins 7014 <in.fx | cut -f1' 'id\n7014\n70145\n'
	succeeds "fxfilter --matches '\d{4}\t|York' <in.fx | cut -f1" 'id\n7014\n'
	succeeds 'fxfilter -k city --matches Y <in.fx | cut -f1' 'id\n17014\n'
}

@test "--begins and --matches see values, not their escapes" {
	printf 'a\tb\nC:\\\\tmp\t1\n\\N\t2\n' >in.fx
	succeeds "fxfilter --begins 'C:\\t' <in.fx | cut -f2" 'b\n1\n'
	succeeds "fxfilter --matches '\\t2' <in.fx | cut -f2" 'b\n2\n'
}

@test "--not keeps just the records that would have gone" {
	succeeds "fxfilter --not --begins 7014 'qty > 9' <in.fx | cut -f1" 'id\n7014\n17014\n'
}

@test "--distinct keeps the first of equal records or columns" {
	succeeds 'fxfilter --distinct=city <in.fx | cut -f1' 'id\n7014\n17014\n'
	succeeds "fxfilter --distinct=city 'qty > 9' <in.fx | cut -f1" 'id\n17014\n70145\n'
	succeeds "printf 'a\n1\n\n\\\\N\n1.0\n1\n\n' | fxfilter --distinct" 'a\n1\n\n\\N\n1.0\n'
}

@test "--distinct gives the same records when it spills, also with --head" {
	awk 'BEGIN { print "n"; for (i = 0; i < 300000; i++) print i * 7919 % 100003 }' >in.fx
	awk '!seen[$0]++' in.fx >want
	fxfilter --distinct -S 1M <in.fx | cmp - want
	fxfilter --distinct -S 1M --head 90000 <in.fx | cmp - <(head -n 90001 want)
}

@test "--head stops an endless input, and answers only for what it read" {
	succeeds '{ echo n; yes 1; } 2>/dev/null | fxfilter --head 2' 'n\n1\n1\n'
	succeeds "printf 'n\n1\n7\nx\n' | fxfilter --head 1 'n > 5'" 'n\n7\n'
	fails 1 "printf 'n\nx\n7\n' | fxfilter --head 1 'n > 5'" '"x" is not a number'
	succeeds 'fxfilter --head 0 <in.fx' 'id\tcity\tqty\n'
}

@test "-q prints nothing, and exits 0 for yes, 3 for no and 1 for a failure" {
	succeeds "fxfilter -q 'qty > 9' <in.fx" ''
	try "fxfilter -q 'qty > 99' <in.fx" && status_is 3 && stdout_is ''
	try 'echo | fxfilter -q' && status_is 3
	fails 1 "fxfilter -q 'city > 9' <in.fx" 'is not a number' && stdout_is ''
	try "printf 'n\n1\n\\\\!' | fxfilter -q 'n > 5'" && status_is 1
}

@test "the first bad record is the one reported, and the output is marked" {
	fails 1 "printf 'a\tb\n1\tx\ny\t1\n' | fxfilter 'a > 0 and b > 0'" 'record 1' 'b: "x" is not'
	stdout_is 'a\tb\n\\!'
}

@test "with --rejects a bad record is neither kept nor dropped, even by --not" {
	printf 'n\n1\nx\n9\n' >in.csv
	try "fxread --with path,line in.csv | fxfilter --not --rejects bad.csv 'n > 5' | cut -f1"
	stdout_is 'n\n1\n' && stderr_has '1 record rejected'
	grep -q '^in.csv,3,"n: ""x"" is not a number",x' bad.csv
	fails 1 "fxfilter --rejects bad.csv 'city > 5' <in.fx" 'every record was rejected'
	try "printf 'n\n1\nx\n' | fxfilter --rejects bad.csv 'n > 5'" && status_is 0
}

@test "a record is passed on before the next one comes" {
	mkfifo answer
	succeeds "{ printf 'n\n1\n'; read -r _ <answer; } | fxfilter 'n > 0' |
		{ timeout 20 head -n 2; echo >answer; }" 'n\n1\n'
}

@test "options that make no sense are usage errors" {
	fails 2 'fxfilter <in.fx' 'give an expression'
	fails 2 'fxfilter qty ">" 5 <in.fx' 'one expression, in quotes'
	fails 2 'fxfilter -k city --distinct <in.fx' '--distinct=COLS'
	fails 2 "fxfilter --matches '[' <in.fx" '--matches: bad regular expression'
	fails 2 "fxfilter 'qty + 1' <in.fx" 'where a condition is needed'
}
