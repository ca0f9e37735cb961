# Filtering, computing and splitting.

job filter 4 'keep the records that pass a test of a number and one of a text'
fx "fxread $data/main.csv | fxfilter 'amount > 5000 and status == \"open\"' | fxwrite"
duck "FROM read_csv('$data/main.csv', all_varchar = true)
	WHERE status = 'open' AND amount::DOUBLE > 5000"
peer tsv-filter 'csv2tsv $data/main.csv | tsv-filter -H --str-eq status:open --gt amount:5000'
peer mlr "mlr --csv filter '\$status == \"open\" && \$amount > 5000' $data/main.csv"
answer 'tr -d \" | tr "\t" ,'
memory 32

job computed 3 'three computed columns: money, a date and a text'
fx "fxread $data/main.csv | fxmap 'total = money(amount) * qty' \
	'due = add_days(date(shipped, \"%d/%m/%Y\"), 30)' \
	'label = concat(upper(name), \"/\", word(file, -1, \"_\"))' | fxwrite"
duck "SELECT *, amount::DECIMAL(12, 2) * qty::SMALLINT AS total,
	strptime(shipped, '%d/%m/%Y')::DATE + 30 AS due,
	upper(name) || '/' || split_part(file, '_', -1) AS label
	FROM read_csv('$data/main.csv', all_varchar = true)"
answer 'tr -d \"'
memory 32

job regex-filter 2 'keep the records in which a regular expression is found'
fx "fxread $data/main.csv | fxfilter 'note =~ \"(rush|late) [a-z]+ box\"' | fxwrite"
peer xsv "xsv search -s note '(rush|late) [a-z]+ box' $data/main.csv"
peer qsv "qsv search -s note '(rush|late) [a-z]+ box' $data/main.csv"
duck "FROM read_csv('$data/main.csv', all_varchar = true)
	WHERE regexp_matches(note, '(rush|late) [a-z]+ box')"
answer 'tr -d \"'
memory 32

job number-functions 1 'each function of numbers, on crlf.csv'
fx "fxread -c amount,qty $data/crlf.csv | fxmap 'a = round(amount, 1)' 'b = floor(amount)' \
	'c = ceil(amount)' 'd = abs(qty - money(amount))' 'e = num(qty) % 7' 'f = row()' | fxwrite"
duck "SELECT *, round(n, 1) a, floor(n) b, ceil(n) c, abs(q - n) d, q % 7 e, row_number() OVER () f
	FROM (SELECT amount::DECIMAL(12, 2) n, qty::SMALLINT q
		FROM read_csv('$data/crlf.csv', all_varchar = true))"
answer 'tail -n +2'

job date-functions 1 'each function of dates, on semicolons.csv'
fx "fxread -c day,shipped $data/semicolons.csv | fxmap 'a = format_date(day, \"%a %d %b %Y\")' \
	'b = days_between(day, date(shipped, \"%d/%m/%Y\"))' 'c = add_days(day, 7) < now()' | fxwrite"
duck "SELECT day, shipped, strftime(day::DATE, '%a %d %b %Y') a,
	strptime(shipped, '%d/%m/%Y')::DATE - day::DATE b, day::DATE + 7 < current_date c
	FROM read_csv('$data/semicolons.csv', all_varchar = true)"

job conditions 1 'each function of conditions, from a pipe'
fx "cat $data/crlf.csv | fxread -c status,qty | fxmap 'a = if(status in (\"open\", \"held\"), qty)' \
	'b = coalesce(a, text(status))' 'c = null(a) and not empty(status)' | fxwrite"
duck "SELECT status, qty, if(status IN ('open', 'held'), qty, NULL) a, coalesce(a, status) b,
	a IS NULL AND status != '' c FROM read_csv('$data/crlf.csv', all_varchar = true)"

job split-regex 1 'split a column by a regular expression'
fx "fxread -c file $data/crlf.csv | fxsplit -k file --regex '(?<a>\\w+)_(?<b>\\d+)_(?<c>\\d+)' | fxwrite"
duck "SELECT file, unnest(regexp_extract(file, '(\\w+)_(\\d+)_(\\d+)', ['a', 'b', 'c']))
	FROM read_csv('$data/crlf.csv', all_varchar = true)"

job unpivot 1 'a record for each of three columns'
fx "fxread -c c1,c2,c3,c4 $data/tiny-quarter.csv | fxsplit --unpivot c2,c3,c4 | fxwrite"
duck "UNPIVOT (SELECT c1, c2, c3, c4 FROM read_csv('$data/tiny-quarter.csv', header = true)) ON c2, c3, c4"

# Each kind of work has the shapes on which it is least far ahead.

# as_table SHAPE
as_table() {
	echo "read_csv('$data/$1-quarter.csv', all_varchar = true, header = true, delim = ',',
		quote = '\"', escape = '\"', max_line_size = 4000000)"
}

for shape in tiny huge unicode escapes; do
	job "$shape-text" 1 "each function of text, on $shape.csv"
	fx "fxread -c c2 $data/$shape-quarter.csv | fxmap 'a = concat(upper(c2), lower(c2))' \
		'b = word(c2, 2, \" \")' 'c = substr(c2, 3, 5)' 'd = length(trim(c2, \"a\"))' \
		'e = pad(c, 8)' 'f = replace(c2, \"at\", \"_\")' \
		'g = starts(c2, \"a\") or ends(c2, \"a\")' 'h = contains(c2, \"air 7\")' | fxwrite"
	duck "SELECT c2, upper(c2) || lower(c2) a, string_split(c2, ' ')[2] b, substr(c2, 3, 5) c,
		length(trim(c2, 'a')) d, lpad(c, 8, ' ') e, replace(c2, 'at', '_') f,
		starts_with(c2, 'a') OR ends_with(c2, 'a') g, contains(c2, 'air 7') h
		FROM $(as_table $shape)"
	answer 'tr -d \"'
done

for shape in wide huge unicode escapes; do
	file=$data/$shape-quarter.csv

	job "$shape-search" 1 "a regular expression that starts with no literal, on $shape.csv"
	fx "fxread $file | fxfilter 'c2 =~ \"\\w+ [0-9]\"' | fxwrite"
	peer xsv "xsv search -s c2 '\\w+ [0-9]' $file"
	answer 'tr -d \"'

	job "$shape-sub" 1 "replace each match, on $shape.csv"
	fx "fxread $file | fxmap 'c2 = sub(c2, \"[aeiou1]+|ó\", \"_\")' | fxwrite"
	peer qsv "qsv replace --quiet -s c2 '[aeiou1]+|ó' _ $file"
	answer 'tr -d \"'
done

for shape in narrow huge escapes; do
	job "$shape-split" 1 "a record for each word, on $shape.csv"
	fx "fxread -c c1,c2 $data/$shape-quarter.csv | fxsplit -k c2 -d ' ' --rows | fxwrite"
	duck "SELECT c1, unnest(string_split(c2, ' ')) c2 FROM $(as_table $shape)"
	peer qsv "xsv select c1,c2 $data/$shape-quarter.csv | qsv explode c2 ' '"
	answer 'tr -d \"'
done

computing="fxsplit -k file -d _ country+ date time |
	fxmap 'x = sub(upper(note), \"[AEIOU]\", \"\")' 'y = amount / (qty + 1)' | fxfilter 'y > 0 or true'"
job tenfold-computed 0.83 'ten times the rows, split, computed on and filtered'
fx "fxread $data/main.csv | $computing" 'head -n 200001'
peer 'fxread (tenths)' "for i in {1..10}; do fxread $data/tenth.csv | $computing; done" 'head -n 200001'
