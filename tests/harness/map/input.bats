#!/usr/bin/env bats
# bf-map: files as spreadsheets, editors and other programs leave them.
# shellcheck disable=SC2016,SC2094,SC2154 # commands expand their own variables; cmp only reads; bats sets $stderr

load map

map() { bf-map --quiet --delay 0 --grow 0 "$@"; }

@test "with --header, a row whose quoted cells hold line breaks is one item" {
  printf '\xef\xbb\xbf"i\nd";text\r\n1;"a\r\n""b"";\n"\r\n2;5" disk\r\n"3\n";c\r\n' >in
  run -0 --separate-stderr map --header --start 1 -- sh -c 'cat >batch$OFFSET' <in
  assert_equal "$stderr" ""
  assert_equal "$(echo batch*)" "batch0 batch1 batch2"
  cmp batch0 <(printf '\xef\xbb\xbf"i\nd";text\r\n1;"a\r\n""b"";\n"\r\n')
  cmp batch2 <(printf '\xef\xbb\xbf"i\nd";text\r\n"3\n";c\r\n')
  run -1 map --header --any-failure -- sh -c '! grep -q disk' <in
  assert_output --partial "row 3 does not fit"
}

@test "with --header, a quote that is plain text does not swallow the lines after it" {
  for last in 'no more quotes' 'a "word" here'; do
    printf '%s\n' $'id\ttext' $'1\t"Well, he said' $'2\tb' $'3\t'"$last" >in
    run -0 --separate-stderr map --header --start 2 -- sh -c 'echo $BATCH' <in
    assert_output $'2\n1'
    assert_said "each line is an item"
  done
}

@test "with --header, the rows above a table's header are repeated with it" {
  for top in 'sep=;\r\nid;text' '\xef\xbb\xbf"sep=;"\nid;text' 'Scores, March\n\nid;text' 'Scores;\n;\nid;text' \
    '\nid;text' 'Scores\nExported 2026-03-01\n;text'; do
    printf '%b\n1;a\n2;b\n' "$top" >in
    run -0 --separate-stderr map --header --start 1 -- cat <in
    assert_output "$(printf '%b\n1;a\n%b\n2;b' "$top" "$top")"
    assert_said "is taken for the header"
  done
  run -1 map --header --any-failure -- sh -c '! grep -q 2.b' <in
  assert_output --partial "line 5 does not fit"
}

@test "with --header, a first row of one name stays the header unless a table follows it" {
  for rows in 'name\nDoe, John\nRoe, Jane' 'text\na,b\nc' 'point\n1,2\n3,4' ',text\na,b\nc,d' 'text\n"a,b"\n"c,d"'; do
    run -0 --separate-stderr map --header --start 1 -- head -n 1 < <(printf '%b\n' "$rows")
    assert_output "${rows%%\\*}"$'\n'"${rows%%\\*}"
    assert_equal "$stderr" ""
  done
}

@test "without --header, a batch that ends inside a quoted cell is warned of, and JSON is not" {
  run -0 --separate-stderr map --start 2 -- cat < <(printf '1,"a\nb\nc"\n2,"d\ne"\n')
  assert_said "lines 1 to 2 ends inside a quoted cell"
  run -0 --separate-stderr map --start 1 -- cat < <(printf '{"a":"b,","c":1}\n{"a":","}\n')
  assert_equal "$stderr" ""
}

@test "lines that end with CR alone are named, and never pass for a header" {
  printf 'id,text\r1,"a\nb"\r2,c\r' >in
  run -2 map --header -- touch ran <in
  assert_output --partial "end with CR alone"
  assert [ ! -e ran ]
  run -0 --separate-stderr map -- cat < <(printf 'a\rb\r')
  assert_said "tr '\\r' '\\n'"
}

@test "UTF-16 and UTF-32 are refused, with a conversion that works" {
  for encoding in UTF-16 UTF-16LE UTF-16BE UTF-32; do
    printf 'id\n1\n' | iconv -t $encoding >in
    for header in --header --verbose; do
      run -2 map $header -- touch ran <in
      assert_output --partial "the input is in $encoding,"
    done
    assert_equal "$(sh -c "${output##*as with: }" <in)" $'id\n1'
  done
  assert [ ! -e ran ]
}

@test "outputs that lack a last newline are kept apart, unless they are binary" {
  run -0 map --start 2 -- head -c -1 < <(printf '%s\n' 1 é 3 4 5)
  assert_output $'1\né\n3\n4\n5'
  run -0 --separate-stderr map --total 4 --start 2 -- printf '[{OFFSET}]'
  assert_output $'[0]\n[2]'
  assert_said "lacked a last newline"
  map --total 2 --start 1 -- printf '\0\0\200?' | cmp <(printf '\0\0\200?\0\0\200?')
  run -0 --separate-stderr map -0 --start 1 -- tr -d '\0' < <(printf 'a\0b\0')
  assert_said "the next batch's is joined to it"
}

@test "a line that is completed while its batch runs is run again whole" {
  printf '1\n2\nthr' >in
  run -0 --separate-stderr map -- sh -c 'sed "s/.*/[&]/"; grep -q three in || printf "ee\n4\n" >>in' <in
  assert_output $'[1]\n[2]\n[three]\n[4]'
  assert_said "grew while the job ran"
}

@test "a file that has grown and is still open is not called done, and --amended carries on" {
  seq 2 >in
  exec 8>>in
  run -2 map --state state --output out --start 2 -- sh -c 'cat; [ $OFFSET != 0 ] || printf "3\n4\n5" >>in' <in
  assert_output --partial "standard input is still being written"
  echo 5 >&8
  exec 8>&-
  map --state state --output out --amended -- cat <in
  assert_equal "$(xargs <out)" "1 2 3 4 55"
}

@test "a file that is open for writing and does not grow is done, with a warning" {
  seq 2 >in
  run -0 --separate-stderr map -- cat <in 8>>in
  assert_output $'1\n2'
  assert_said "is open for writing"
}
