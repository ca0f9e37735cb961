# fxread over several files, its rejects, and its limits.

load common

two_files() {
	printf 'sku,qty\nK1,4\n' >a.csv
	printf 'QTY;sku\n9;K2\n' >b.csv
}

@test "files line up by name, not by position" {
	two_files
	succeeds 'fxread a.csv b.csv' 'sku\tqty\nK1\t4\nK2\t9\n'
}

@test "different columns need --union, which fills with NULL" {
	two_files
	printf 'bin,sku\nA7,K3\n' >c.csv
	fails 1 'fxread a.csv c.csv' 'c.csv: column "bin" is not in a.csv' --union
	fails 1 "fxread a.csv <(printf 'sku\nK4\n')" 'column "qty" of a.csv is missing'
	succeeds 'fxread --union --with name,line a.csv c.csv b.csv' \
		'sku\tqty\tbin\t_name\t_line\nK1\t4\t\\N\ta.csv\t2\nK3\t\\N\tA7\tc.csv\t2\nK2\t9\t\\N\tb.csv\t2\n'
	succeeds 'fxread --union -c bin a.csv - <c.csv' 'bin\n\\N\nA7\n'
}

@test "--union holds more than fits a block" {
	{ echo a && seq 100000; } >a.csv
	{ echo b && seq 100000; } >b.csv
	succeeds 'fxread --union a.csv b.csv | sed -n "100001,100002p;\$="' '100000\t\\N\n\\N\t1\n200001\n'
}

@test "-c chooses and orders columns, and a mistyped one is refused before any row" {
	two_files
	succeeds 'fxread -c qty,SKU,qty a.csv b.csv' 'qty\tsku\tqty_2\n4\tK1\t4\n9\tK2\t9\n'
	fails 1 'fxread -c qyt a.csv' 'no column "qyt"; did you mean "qty"?'
	stdout_is '\\!'
}

@test "--with tells where each record came from" {
	mkdir in
	printf 'sku\n"K\n1"\nK2\n' >in/a.b.csv
	touch -d '2024-01-31 12:00:00 UTC' in/a.b.csv
	succeeds 'fxread --with path,name,stem,line,size,modified in/a.b.csv | tail -n 1' \
		'K2\tin/a.b.csv\ta.b.csv\ta.b\t4\t13\t2024-01-31 12:00:00\n'
	succeeds 'fxread --with line,stem -c _stem,sku in/a.b.csv | head -n 1' '_stem\tsku\t_line\n'
	fails 2 'fxread --with colour in/a.b.csv' '--with takes path, name'
}

@test "--paths reads the files that a stream names, and none is no input" {
	two_files
	cp a.csv ./-
	succeeds "printf 'n\tpath\n1\t-\n2\tb.csv\n' | fxread --paths" 'sku\tqty\nK1\t4\nK2\t9\n'
	succeeds "printf 'path\n' | fxread --paths --with name" '\n'
	fails 1 "printf 'path\nsftp://partner/a.csv\n' | fxread --paths" fxship
	fails 1 "printf 'path\nabsent.csv\n' | fxread --paths" 'absent.csv: No such file'
}

@test "a stored stream reads back whole" {
	printf 'a,b\tc\n\\N\t\\t\\\\\n\t\n' >t.fx
	succeeds 'fxread t.fx' 'a,b\tc\n\\N\t\\t\\\\\n\t\n'
	fails 2 'fxread --begins a t.fx' '--begins does not apply'
}

@test "--rejects keeps each bad record's place, reason and text" {
	printf 'sku,qty\nK1,4\nSUBTOTAL\nK2,"9\nK3,caf\xe9\nK4,1\n' >in.csv
	try 'fxread --rejects bad.csv in.csv'
	status_is 0
	stdout_is 'sku\tqty\nK1\t4\nK4\t1\n'
	stderr_is 'fxread: 3 records rejected; see bad.csv\n'
	succeeds 'fxread --encoding latin1 -c path,line,record bad.csv' \
		'path\tline\trecord\nin.csv\t3\tSUBTOTAL\nin.csv\t4\tK2,"9\nin.csv\t5\tK3,café\n'
	try 'fxread --rejects bad.csv in.csv'
	[[ $(grep -ac '^path,line,reason,record$' bad.csv) == 1 && $(wc -l <bad.csv) == 7 ]]
}

@test "a run still fails past --max-rejects, or if every record is rejected" {
	printf 'sku,qty\nK1,4\nx\ny\nK2,9\n' >in.csv
	fails 0 'fxread --rejects bad.csv --max-rejects 2 in.csv' '2 records rejected'
	fails 1 'fxread --rejects bad.csv --max-rejects 1 in.csv' 'in.csv:4:' '--max-rejects 1'
	fails 1 "printf 'sku,qty\nx\n' | fxread --rejects bad.csv" 'every record was rejected'
	fails 1 'fxread --rejects /dev/full in.csv' 'No space left'
}

@test "a large file with scattered faults gives every row once, at its own line" {
	awk 'BEGIN {
		print "line,note"
		for (line = 2; line < 400000; line++)
			if (line % 50021 == 0) print line
			else if (line % 70001 == 0) print line ",\"stray"
			else if (line % 977 == 0) print line++ ",\"two\n" line ",,\""
			else print line ",\"é\""
	}' >in.csv
	try 'fxread --with line --rejects bad.csv in.csv'
	status_is 0
	[[ $(awk 'NR > 1 && $1 == $NF' .stdout | wc -l) == $((399998 - 409 - 12)) ]]
	succeeds 'fxread -c line bad.csv | sed -n "2,4p;\$="' '50021\n70001\n100042\n13\n'
	cmp <(fxread --rejects again.csv in.csv 2>/dev/null) <(cut -f 1,2 <(fxread --with line --rejects again.csv <(cat in.csv) 2>/dev/null))
}

@test "a record past FX_MAX_RECORD is refused, naming the limit" {
	{ echo a,b && head -c 3000 /dev/zero | tr '\0' x && echo ,1; } >in.csv
	fails 1 'FX_MAX_RECORD=2K fxread in.csv' 'in.csv:2:' '2048 bytes (FX_MAX_RECORD)'
	succeeds 'FX_MAX_RECORD=3K fxread -c b in.csv' 'b\n1\n'
}

# bats test_tags=plain
@test "under a memory cap, an endless record and too many columns are refused" {
	ulimit -v 1000000
	fails 1 "yes x | tr -d '\n' | fxread" 'standard input:1:' FX_MAX_RECORD
	fails 1 "{ echo 'a,b'; printf '1,\"'; yes; } | fxread" 'standard input:2:' FX_MAX_RECORD 'never be closed'
	fails 1 "{ echo a; yes x | tr -d '\n'; } | fxwrite" 'standard input:2:' FX_MAX_RECORD
	fails 1 'seq -s , -f c%g 65537 | fxread' 'limit of 65536'
	succeeds "seq -s , -f c%g 65536 | fxread | fxwrite -c c65536" 'c65536\n'
}

# bats test_tags=plain
@test "a stream of any length passes through in bounded memory" {
	ulimit -d 32768
	succeeds "{ echo a,b; yes '1,\"x y\"' | head -n 20000000; } | fxread | fxwrite | wc -l" '20000001\n'
}

# bats test_tags=threads
@test "the number of threads changes neither records, nor places, nor messages" {
	awk 'BEGIN {
		print "id,note,n"
		for (i = 0; i < 150000; i++)
			if (i == 70000) print "\n,,"
			else if (i == 90000) print "1,\"stray,2"
			else if (i == 120000) print "ID,NOTE,N"
			else if (i > 30000 && i < 60000) printf "%d,\"a,\n%d,b,\n\"\"\n\",NA\r\n", i, i
			else printf "%d,\"é %d\",%d\n", i, i, i % 7
	}' >in.csv
	for options in '' '-c n,id' '--with line' '--begins 1 --with name' '--matches .9 --null NA'; do
		for threads in 1 3; do
			rm -f bad.csv && touch bad.csv
			# shellcheck disable=SC2086
			FX_THREADS=$threads fxread $options --rejects bad.csv in.csv >"out$threads" 2>"said$threads"
			cat bad.csv >>"said$threads"
		done
		cmp out1 out3
		cmp said1 said3
		(($(wc -l <out3) > 1000))
	done
}
