# Compressed files and archives. A peer that compresses is given the highest level whose output is
# still no smaller than ours.

input main.csv.gz 'pigz -c $data/main.csv'

job gzip-in 2 'read gzipped CSV, against only unpacking it'
fx 'fxread $data/main.csv.gz' 'fxwrite'
peer pigz 'pigz -dc $data/main.csv.gz' 'fxread | fxwrite'
memory 32

job gzip-out 2 'deliver a file gzipped'
fx 'fxship --gzip --to out/ $data/main.csv'
peer pigz 'mkdir out && pigz -1 -c $data/main.csv >out/main.csv.gz'
answer 'pigz -dc out/main.csv.gz'
memory 64

job zip-out 1 'bundle a file as a zip'
fx 'fxship --zip out.zip $data/main.csv'
peer zip 'zip -1 -qj out.zip $data/main.csv'
answer 'unzip -p out.zip main.csv'
memory 64

job list-files 1 'list 10,000 files in order, with size and time'
fx 'fxls $data/small-files' 'tail -n +2 | cut -f 1,6'
peer find 'find $data/small-files -type f -printf "%p\t%s\t%T@\n" | LC_ALL=C sort' 'cut -f 1,2'

job script-per-record 1 'a bash script for each of 500 records'
fx "seq 0 500 | fxeach -j 2 'echo \$fx_0'"
peer xargs "seq 500 | xargs -P 2 -n 1 bash -e -o pipefail -c 'echo \$0'"
peer parallel 'seq 500 | parallel -j 2 echo'
answer 'sort -n'
