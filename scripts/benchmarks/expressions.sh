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

for shape in $odd_shapes; do
	take_shape
	file=$data/$shape-quarter.csv
	table="read_csv('$file', $dialect)"

	job "$shape-text" 1 "each function of text, on $shape.csv"
	fx "fxread -c $text $file | fxmap 'a = concat(upper($text), lower($text))' \
		'b = word($text, 2, \" \")' 'c = substr($text, 3, 5)' 'd = length(trim($text, \"a\"))' \
		'e = pad(c, 8)' 'f = replace($text, \"at\", \"_\")' \
		'g = starts($text, \"a\") or ends($text, \"a\")' 'h = contains($text, \"air 7\")' | fxwrite"
	duck "SELECT $text, upper($text) || lower($text) a, string_split($text, ' ')[2] b,
		substr($text, 3, 5) c, length(trim($text, 'a')) d, lpad(c, 8, ' ') e,
		replace($text, 'at', '_') f, starts_with($text, 'a') OR ends_with($text, 'a') g,
		contains($text, 'air 7') h FROM $table"
	answer 'tr -d \"'

	job "$shape-search" 1 "a regular expression that starts with no literal, on $shape.csv"
	fx "fxread $file | fxfilter '$text =~ \"\\w+ [0-9]\"' | fxwrite"
	peer xsv "xsv search -d '$separator' -s $text '\\w+ [0-9]' $file"
	answer 'tr -d \"'

	job "$shape-sub" 1 "replace each match, on $shape.csv"
	fx "fxread $file | fxmap '$text = sub($text, \"[aeiou1]+|ó\", \"_\")' | fxwrite"
	peer qsv "qsv replace -d '$separator' --quiet -s $text '[aeiou1]+|ó' _ $file"
	answer 'tr -d \"'

	job "$shape-split" 1 "a record for each word, on $shape.csv"
	fx "fxread -c $id,$text $file | fxsplit -k $text -d ' ' --rows | fxwrite"
	peer qsv "xsv select -d '$separator' $id,$text $file | qsv explode $text ' '"
	duck "SELECT $id, unnest(string_split($text, ' ')) $text FROM $table"
	answer 'tr -d \"'
done

computing="fxsplit -k file -d _ country+ date time |
	fxmap 'x = sub(upper(note), \"[AEIOU]\", \"\")' 'y = amount / (qty + 1)' | fxfilter 'y > 0 or true'"
job tenfold-computed 0.83 'ten times the rows, split, computed on and filtered'
fx "fxread $data/main.csv | $computing" 'head -n 200001'
peer 'fxread (tenths)' "for i in {1..10}; do fxread $data/tenth.csv | $computing; done" 'head -n 200001'
