# Reading, selecting and writing delimited text.

# What is left of CSV or TSV without its quoting, in which the tools may rightly differ.
unquoted='tr -d \"'
as_text='all_varchar = true'

for shape in main:read:4 quoted:read-quoted:3; do
	IFS=: read -r file called factor <<<"$shape"
	file=$data/$file.csv
	job "$called" "$factor" "CSV to tab-separated text: ${file##*/}"
	fx "fxread $file"
	peer zsv "zsv 2tsv --parser fast $file"
	peer csv2tsv "csv2tsv $file"
	duck "FROM read_csv('$file', $as_text)" "DELIMITER '\t', QUOTE ''"
	peer xsv "xsv fmt -t '\t' $file"
	peer qsv "qsv fmt -t '\t' --quote-never $file"
	peer mlr "mlr -S --icsv --otsv cat $file"
	answer "$unquoted"
	memory 32
done

selecting_peers() {
	peer zsv 'zsv select --parser fast --parallel --no-trim $data/main.csv -- id status amount'
	peer xsv 'xsv select id,status,amount $data/main.csv'
	peer qsv 'qsv select id,status,amount $data/main.csv'
	duck "SELECT id, status, amount FROM read_csv('$data/main.csv', $as_text)"
	peer tsv-select 'csv2tsv $data/main.csv | tsv-select -H -f id,status,amount' "tr '\t' ,"
	peer 'mawk (no quotes)' "mawk -F, -v OFS=, '{ print \$1, \$4, \$8 }' $data/main.csv"
	peer mlr 'mlr -S --csv cut -f id,status,amount $data/main.csv'
	memory 32
}

job select 2 'three columns of ten, with fxread -c'
fx 'fxread -c id,status,amount $data/main.csv | fxwrite'
selecting_peers

job select-fxmap 1 'three columns of ten, with fxmap -c'
fx 'fxread $data/main.csv | fxmap -c id,status,amount | fxwrite'
selecting_peers

job begins 1 'the raw records that begin 7014'
fx 'fxread --begins 7014 $data/main.csv | fxwrite --no-header'
peer rg 'rg -N ^7014 $data/main.csv'
peer grep 'LC_ALL=C grep ^7014 $data/main.csv | cat' # to /dev/null it would stop at one match
peer mawk 'mawk /^7014/ $data/main.csv'
memory 32

job many-files 2 '10,000 files of 20 rows, as one CSV'
fx 'fxread $data/small-files/*.csv | fxwrite'
peer mlr 'mlr -S --csv cat $data/small-files/*.csv'
duck "FROM read_csv('$data/small-files/*.csv', $as_text)"
peer qsv 'qsv cat rows $data/small-files/*.csv'
peer xsv 'xsv cat rows $data/small-files/*.csv'
memory 32

job file-per-key 2 'a file for each of 1,000 keys'
fx "fxread $data/main.csv | fxwrite -o 'out/{qty}.csv'"
peer xsv 'xsv partition qty out $data/main.csv'
peer qsv 'qsv partition --limit 0 qty out $data/main.csv'
peer duckdb "duckdb -c \"SET partitioned_write_max_open_files = 1000;
	COPY (FROM read_csv('$data/main.csv', $as_text)) TO 'out'
	(FORMAT csv, PARTITION_BY qty, WRITE_PARTITION_COLUMNS)\""
peer mlr 'mkdir out && mlr -S --csv split -g qty --prefix out/qty $data/main.csv'
answer 'find out -type f -exec cat {} + | LC_ALL=C sort'

job start-up 0.33 'three stages on 100 rows, 200 times'
fx "for i in {1..200}; do fxread $data/hundred.csv | fxfilter 'qty >= 0' | fxwrite; done"
peer cat 'for i in {1..200}; do cat $data/hundred.csv | cat | cat; done'

job tenfold 0.83 'ten times the rows, against a tenth of them ten times'
fx 'fxread $data/main.csv | fxwrite' 'head -n 200001'
peer 'fxread (tenths)' 'for i in {1..10}; do fxread $data/tenth.csv | fxwrite; done' 'head -n 200001'
