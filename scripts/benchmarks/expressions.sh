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
