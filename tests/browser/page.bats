# The pages of --html, from the simulated GPU, as Chromium shows them: light, dark, and 375 pixels wide.
# survey.js says what each key of PAGE.json holds.
# shellcheck disable=SC2016 # jq's variables

load ../helpers

HOSTILE='</pre><script>document.title="taken"</script><img src=x.png>&amp;'

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  local search=(bf-run --simulate --quiet) long
  long=$(printf 'x%.0s' {1..300})
  "${search[@]}" --html demo.html --json --budget 512M --strategy bisect -- "$BUILD/demo/train" '<>' >demo.result
  "${search[@]}" --html million.html --budget 900M --strategy bisect --start 1 -- actor need 100M need '<>K'
  "${search[@]}" --html steps.html --budget 100M -- actor need 20M run 200 need '<>M' run 200
  bf-cap --simulate --gpu t4 --html parts.html -- actor need 2G launch matmul need 6G launch loss need 2G \
    launch loss_backward need 4G repeat 9 launch fused_adam sleep 40 launch matmul launch loss launch loss_backward end
  "${search[@]}" --html cards.html --gpu t4,l4 -- actor need 1G need '<>M'
  "${search[@]}" --html estimate.html --budget 8G --strategy predict -- actor need 1G need '<>M'
  "${search[@]}" --html nothing.html --budget 10M -- actor need 20M need '<>M' || (($? == 1))
  "${search[@]}" --html hostile.html --budget 100M --param "${long:0:63}" -- \
    actor need '<>M' say "$HOSTILE"$'\xff' say "$long" exit 7 || (($? == 3))
  "${search[@]}" --html fastest.html --allow-overwrite --json --budget 400M --goal fastest --metric 'rate=(.*)' -- sh -c \
    'echo >>runs; actor need "$BATCH"M say "rate=$((BATCH * (5000 + $(wc -l <runs) % 2 * 60) / (BATCH + 20)))"' >fastest.result
  "${search[@]}" --html table.html --gpu t4,l4,a100-40 --each "NOTE=,$HOSTILE" --each FIXED=1G,20G -- \
    actor need '{FIXED}' need '<>G' say 'is {NOTE}'
  bf-cap --simulate --budget 1G --html sites.html -- cap-sites || test -s sites.html
  bf-cap --simulate=2 --host-budget 1G --html devices.html -- actor need 1G device 1 need 3G
  timeout 300 "$BATS_TEST_DIRNAME/look.py" ./*.html
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# in_every_view FILTER: true of every page, however it is viewed.
in_every_view() {
  for page in *.html; do
    assert_json "${page%.html}.json" "[.light, .dark, .phone] | all($1)" || fail "in $page"
  done
}

@test "the answer comes first, then the plots, the call sites and the trials" {
  assert_json demo.json '.light | .title == "BATCH = 6144 (simulated) · batchfit" and .tags == ["proven", "simulated"]'
  assert_json demo.json '.light.headings == ["BATCH = 6144", "Peak device memory against BATCH",
    "Device memory over time on Simulated h100", "Where the memory went at BATCH=6145", "Trials"]'
  assert_json demo.json '.light.facts | index("Fixed cost 64 MiB") and index("Cost per unit 72 KiB")'
  assert_json demo.json '.light.warnings == []'
}

@test "the parts of the peak are stacked, and the steps are marked" {
  assert_json parts.json '.light | .parts[:4] == ["activations 6 GiB", "gradients and optimizer state 6 GiB",
    "weights 2 GiB", "context 105 MiB"] and (.part_tops | length == 4 and . == unique) and .step_marks > 1'
}

@test "the table and the plot hold each trial of the JSON" {
  local trials
  trials=$(jq -c '[.trials[] | [(.value | tostring), (.verdict | sub("oom"; "out of memory"))]]' demo.result)
  assert_json demo.json ".light.trials | map(.[1:3]) == $trials"
  assert_json demo.json "[.light.plots[0].marks[].tip | [match(\"=(.*): (.*),\").captures[].string]] | sort == ($trials | sort)"
}

@test "a mark, the curve and the budget lie where the axes say" {
  for view in light phone; do
    assert_json demo.json ".$view"'.plots[0] | . as $plot
      | def near(a; b): (a - b | fabs) < 1.5;
        def tick(text): $plot.labels[] | select(.text == text);
        def height(mib): $plot.zero_y + ($plot.budget_y - $plot.zero_y) * mib / 512;
        def value(x): 2000 + 4000 * (x - tick("2000").x) / (tick("6000").x - tick("2000").x);
      (.marks[] | select(.tip == "BATCH=4096: fits, peak 352 MiB")) as $mark
      | near($mark.y; height(352)) and near(value($mark.x) / 25; 4096 / 25) and near(tick("400 MiB").y; height(400))
        and (.line | length > 2 and all(near(.y; height(64 + value(.x) * 72 / 1024))))'
  done
}

@test "the fastest value has a plot of throughput, with a mark for each value and the memory boundary" {
  local answer
  answer=$(jq .value fastest.result)
  assert_json fastest.json ".light | .headings[:2] == [\"BATCH = $answer\", \"Throughput against BATCH\"]
    and .tags == [\"measured\", \"simulated\"]"
  assert_json fastest.json "[.light.plots[0].marks[].tip | split(\":\")[0]]
    == $(jq -c '[.throughput.points[] | "BATCH=\(.value)"]' fastest.result)"
  grep -q "$(jq .throughput.smallest_failure fastest.result) ran out of memory" fastest.html
}

@test "values from 1 to a million lie apart, and the boundary is spelt out" {
  assert_json million.json '[.phone.plots[0].marks[] | select(.verdict == "fits").x] | sort | .[:20]
    | length == 20 and ([range(19) as $i | .[$i + 1] - .[$i]] | min >= 10)'
  assert_json million.json '.phone.boundary[1:3] == ["819200", "819201"] and .light.boundary[2:4] == ["819200", "819201"]'
}

@test "memory over time climbs to the budget in the last fit, and stops short in the first failure" {
  assert_json steps.json '[.light.plots[1:][] | . as $plot
    | [.line[] | 100 * ($plot.zero_y - .y) / ($plot.zero_y - $plot.budget_y) | round] | unique] == [[0, 20, 100], [0, 20]]'
}

@test "the call sites show with their sizes and lines" {
  local line
  line=$(grep -n '/\* optimizer \*/' "$ROOT/tests/programs/cap-sites.c" | cut -d: -f1)
  assert_json sites.json ".phone.sites[0] | test(\"^400 MiB 1 block make_optimizer .*cap-sites.c:$line \")"
  assert_json sites.json '.phone.sites[1:3] | map(split(" ")[:5] | join(" ")) == ["300 MiB 3 blocks load_weights", "80 MiB 4 blocks forward"]'
}

@test "verdicts differ in shape, so colour is never needed" {
  assert_json demo.json '.light.plots[0].marks | [map(.verdict), map(.shape), map([.verdict, .shape]) | unique | length] == [2, 2, 2]'
}

@test "a heat map is darker where the answer is larger, and each cell leads to its own details" {
  assert_json table.json '.light.cells[:6] | map(.text) == ["13", "20", "37", "nothing fits", "1", "18"]'
  assert_json table.json '.light.cells | .[4].shade > .[0].shade and .[0].shade > .[2].shade'
  assert_json table.json '.light.cells[4].details | endswith(" FIXED=20G on l4")'
}

@test "markup in a command and in its output shows as text" {
  assert_equal "$(jq -r '.light.output[0]' hostile.json | head -1)" "$HOSTILE\\xff"
  run -0 jq -r '.light.command[0]' hostile.json
  assert_output --partial "$HOSTILE"
}

@test "a page has no script, and asks for nothing but itself" {
  in_every_view '.elements | any(IN("script", "img", "link", "iframe")) | not'
  for page in *.html; do assert_json "${page%.html}.json" ".requests | length == 1 and all(endswith(\"/$page\"))"; done
}

@test "light and dark both have the contrast that accessibility guidelines ask for" {
  assert_json demo.json '.light.paper > 0.9 and .dark.paper < 0.05'
  in_every_view '.least_contrast >= 4.5'
}

@test "on any screen nothing is cut off, no labels collide, and no text is under 12 pixels" {
  in_every_view '.cut_off == [] and .collisions == [] and .least_text_px >= 12'
  for page in *.html; do assert_json "${page%.html}.json" '.phone.width == 375'; done
}
