# JSON, XML and xlsx, in and out. The peers for XML and xlsx are slow, so those jobs are smaller.

columns='id key file status day shipped qty amount name note'
as_text='all_varchar = true'
text_columns="columns = {${columns// /: VARCHAR, }: VARCHAR}"

input main.jsonl 'fxread $data/main.csv | fxwrite -t jsonl'
input main.json 'fxread $data/main.csv | fxwrite -t json'
input tenth.xml 'fxread $data/tenth.csv | fxwrite -t xml'
input inline.xlsx 'fxread $data/tenth.csv | fxwrite -t xlsx'
input shared.xlsx 'qsv to xlsx made.xlsx $data/tenth.csv >&2 && cat made.xlsx'

job jsonl-out 4 'CSV to JSON lines, against DuckDB'
fx 'fxread $data/main.csv | fxwrite -t jsonl'
peer duckdb "duckdb -c \"COPY (FROM read_csv('$data/main.csv', $as_text)) TO '/dev/stdout' (FORMAT json)\"" \
	"sed 's/:null/:\"\"/g'"
memory 32

job json-out 2 'CSV to JSON, against zsv'
fx 'fxread $data/main.csv | fxwrite -t json'
peer zsv 'zsv 2json --parser fast --object --compact $data/main.csv'
# zsv leaves quoted values in their quotes, so the last column is not compared.
answer "tr '{' '\n' | grep '^.id' | cut -d, -f1-9"
memory 32

job jsonl-in 2 'JSON lines to CSV'
fx 'fxread $data/main.jsonl | fxwrite'
duck "FROM read_ndjson('$data/main.jsonl', $text_columns)"
peer qsv 'qsv jsonl $data/main.jsonl'
peer mlr 'mlr --ijsonl --ocsv cat $data/main.jsonl'
answer 'tr -d \"'
memory 32

job json-in 2 'a JSON array to CSV'
fx 'fxread $data/main.json | fxwrite'
duck "FROM read_json('$data/main.json', format = 'array', $text_columns)"
peer mlr 'mlr --ijson --ocsv cat $data/main.json'
answer 'tr -d \"'
memory 32

comma=", ',', "
job xml-in 2 'XML to CSV'
fx 'fxread $data/tenth.xml | fxwrite --no-header'
peer xmlstarlet "xmlstarlet sel -T -t -m /rows/row -v \"concat(${columns// /$comma})\" -n $data/tenth.xml"
answer 'tr -d \"'
memory 32

# No peer writes XML as such, so they are given the tags to put round each escaped value.
elements=''
for column in $columns; do
	elements+="'<$column>', replace(replace(replace($column, '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '</$column>', "
done
job xml-out 2 'CSV to XML'
fx 'fxread $data/main.csv | fxwrite -t xml'
duck "SELECT concat('  <row>', $elements '</row>') FROM read_csv('$data/main.csv', $as_text)" "QUOTE ''"
answer "grep '^  <row>'"
memory 32

for strings in inline shared; do
	job "xlsx-in-$strings" 2 "a workbook with $strings strings to CSV"
	fx "fxread $data/$strings.xlsx | fxwrite"
	peer qsv "qsv excel --quiet $data/$strings.xlsx"
	answer 'cut -d, -f1-7,9'
	memory 64
done

# The mixed columns that qsv stores as they are spelled.
xlsx_texts='fxread -c id,key,file,status,qty,name,note out.xlsx'

job xlsx-out 2 'CSV to a workbook'
fx 'fxread $data/tenth.csv | fxwrite -o out.xlsx'
peer qsv 'qsv to xlsx --quiet out.xlsx $data/tenth.csv'
answer "$xlsx_texts"
memory 32

for shape in $odd_shapes; do
	take_shape
	quarter=$data/$shape-quarter.csv twentieth=$data/$shape-twentieth.csv

	job "$shape-json-out" 1 "$shape.csv to JSON"
	fx "fxread $quarter | fxwrite -t json"
	peer zsv "zsv 2json $zsv --object --compact $quarter"
	answer "$bare"

	job "$shape-table" 1 "$shape.csv as a table"
	fx "fxread $twentieth | fxwrite -t table --no-header"
	peer xsv "xsv table -d '$separator' $twentieth" 'tail -n +2'
	answer "$bare"

	[[ $shape != huge ]] || continue # a cell holds 32,767 characters

	job "$shape-xlsx-out" 1 "$shape.csv to a workbook"
	fx "fxread $twentieth | fxwrite -o out.xlsx"
	peer qsv "qsv to xlsx -d '$separator' --quiet out.xlsx $twentieth"
	answer "fxread out.xlsx | $bare"
	[[ $shape != @(crlf|semicolons) ]] || answer "$xlsx_texts"
done

# These formats have no separator or line end to vary.
for shape in ${odd_shapes#crlf semicolons }; do
	size=twentieth
	[[ $shape != huge ]] || size=quarter # a twentieth is two records
	input "$shape.jsonl" "fxread $data/$shape-quarter.csv | fxwrite -t jsonl"
	input "$shape.xml" "fxread $data/$shape-$size.csv | fxwrite -t xml"
	input "$shape.xlsx" "fxread $data/$shape-twentieth.csv | fxwrite -t xlsx"

	job "$shape-xml-in" 1 "$shape.csv, from XML"
	fx "fxread $data/$shape.xml | fxwrite --no-header"
	peer xmlstarlet "xmlstarlet sel -T -t -v /rows $data/$shape.xml"
	answer "$bare"

	job "$shape-json-in" 1 "$shape.csv, from JSON lines in a pipe"
	fx "cat $data/$shape.jsonl | fxread -f jsonl | fxwrite"
	if [[ $shape == wide ]]; then
		peer qsv "cat $data/$shape.jsonl | qsv jsonl"
	else
		duck "FROM read_ndjson('$data/$shape.jsonl')"
	fi
	answer "$bare"

	[[ $shape != huge ]] || continue

	job "$shape-xlsx-in" 1 "$shape.csv, from a workbook"
	fx "fxread $data/$shape.xlsx | fxwrite"
	peer qsv "qsv excel --quiet $data/$shape.xlsx"
	answer "$bare"
done

for format in jsonl xml; do
	job "tenfold-$format" 0.83 "ten times the rows, to $format and back"
	fx "fxread $data/tenth.csv | fxwrite -t $format | fxread -f $format" 'head -n 20001'
	peer 'fxread (tenths)' "for i in {1..10}; do
		head -n 20001 $data/tenth.csv | fxread | fxwrite -t $format | fxread -f $format; done" 'head -n 20001'
done
