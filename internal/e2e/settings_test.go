package e2e

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

const settingsHead = `# Settings

<!-- Made from the programs' flags by "make settings". -->

Each setting is a variable and a flag: ´SLUICE_REDIS_URL´ is ´--redis-url´, and the flag wins. ´SLUICE_REDIS_URL_FILE´ names
a file that holds the value, and so for every variable. No secret has a default; make each with ´openssl rand -hex 32´.

The *services* are ´ingest´, ´consumer´, ´notifier´ and ´sluice admin´. The *commands* are those of ´sluice´ that call the
admin API; their other flags have no variable, and are in each one's ´--help´. What changes during a sale is a
[rule](controls.md), not a setting.

| Variable | Default | For | Meaning |
| --- | --- | --- | --- |
`

// helpLine matches a flag that has a variable: its default if it has one, its help, and the variable.
var helpLine = regexp.MustCompile(`(?m)^ +(?:-\w, )?--[\w-]+(?:="(.*?)"|=(\d\S*)|=\S+)?\s+([^-\s].*) \(\$(\w+)\)\.?$`)

func TestTheSettingsPageIsCurrent(t *testing.T) {
	t.Parallel()
	readers := map[string][]string{} // by row, with a gap for the readers
	for _, program := range [][2]string{
		{"ingest", "ingest"}, {"consumer", "consumer"}, {"notifier", "notifier"}, {"admin", "sluice admin"},
		{"migrate", "sluice migrate"}, {"dev", "sluice dev"}, {"commands", "sluice status"}, {"rehearse", "sluice rehearse"},
	} {
		words := strings.Fields(program[1] + " --help")
		cmd := exec.CommandContext(t.Context(), fleettest.Binary(t, words[0]), words[1:]...)
		cmd.Env = []string{"COLUMNS=10000", "GORACE=atexit_sleep_ms=0"}
		help, err := cmd.Output()
		succeeds(t, err)
		flags := helpLine.FindAllStringSubmatch(string(help), -1)
		equal(t, "the variables read from "+program[1], len(flags), strings.Count(string(help), "($SLUICE_"))
		for _, f := range flags {
			preset := f[1] + f[2]
			if preset != "" {
				preset = "`" + preset + "`"
			}
			row := fmt.Sprintf("| `%s` | %s | \x00 | %s. |\n", f[4], preset, strings.NewReplacer("|", `\|`, "*", `\*`).Replace(f[3]))
			readers[row] = append(readers[row], program[0])
		}
	}
	page := strings.ReplaceAll(settingsHead, "´", "`")
	short := strings.NewReplacer("ingest, consumer, notifier, admin", "services", "commands, rehearse", "commands")
	for _, row := range slices.Sorted(maps.Keys(readers)) {
		page += strings.Replace(row, "\x00", short.Replace(strings.Join(readers[row], ", ")), 1)
	}

	path := filepath.Join(fleettest.Root(), "docs", "settings.md")
	if *update {
		succeeds(t, os.WriteFile(path, []byte(page), 0o644))
	}
	if kept, _ := os.ReadFile(path); string(kept) != page {
		t.Error("docs/settings.md is out of date: run `make settings`")
	}
}
