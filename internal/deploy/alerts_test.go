//go:build deploy

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/fleettest"
)

// promRule is an alert or a recording of rules.yml.
type promRule struct {
	Alert, Expr string
	Labels      struct{ Severity string }
	Annotations struct {
		Runbook string `yaml:"runbook_url"`
	}
}

func shipped(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(fleettest.Root(), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// decodeShipped reads a file of YAML, or of JSON, which is YAML too.
func decodeShipped(t *testing.T, path string, into any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(shipped(t, path)), into); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
}

func promRules(t *testing.T) []promRule {
	var file struct{ Groups [1]struct{ Rules []promRule } }
	decodeShipped(t, "deploy/prometheus/rules.yml", &file)
	return file.Groups[0].Rules
}

// captures returns the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestPromtoolPassesTheConfigAndTheRules(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"check", "config", "prometheus.yml"}, {"test", "rules", "rules_test.yml"}} {
		cmd := exec.CommandContext(t.Context(), "promtool", args...)
		cmd.Dir = filepath.Join(fleettest.Root(), "deploy", "prometheus")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
}

func TestEachAlertFiresInAStoryAndLinksToItsEntry(t *testing.T) {
	t.Parallel()
	stories := shipped(t, "deploy/prometheus/rules_test.yml")
	pages, warnings, _ := strings.Cut(shipped(t, "docs/runbook.md"), "\n## Warnings\n")
	const heading = `(?m)^### (.+)$`
	entries, alerts := map[string][]string{"page": captures(heading, pages), "warning": captures(heading, warnings)}, 0
	for _, rule := range promRules(t) {
		if rule.Alert == "" {
			continue
		}
		alerts++
		if !slices.Contains(entries[rule.Labels.Severity], rule.Alert) {
			t.Errorf("the runbook has no %s called %s", rule.Labels.Severity, rule.Alert)
		}
		if rule.Annotations.Runbook != "docs/runbook.md#"+strings.ToLower(rule.Alert) {
			t.Errorf("%s links to %q", rule.Alert, rule.Annotations.Runbook)
		}
		if !strings.Contains(stories, `alertname="`+rule.Alert+`"`) {
			t.Errorf("%s fires in no story of rules_test.yml", rule.Alert)
		}
	}
	if n := len(entries["page"]) + len(entries["warning"]); n != alerts {
		t.Errorf("the runbook has %d entries for %d alerts", n, alerts)
	}
}

func TestTheRunbooksCommandsWork(t *testing.T) {
	t.Parallel()
	f := fleettest.Start(t)
	f.Sale("drop", `{"stock": 1}`)
	runbook := shipped(t, "docs/runbook.md")
	commands := captures("(?m)(?:^|`)sluice ([^`#\n]+)", runbook)
	if len(commands) == 0 {
		t.Fatal("the runbook has no commands")
	}
	for _, command := range commands {
		var args []string
		for _, word := range captures(`((?:[^\s"]|"[^"]*")+)`, command) {
			switch word {
			case "SALE":
				word = "drop"
			case "ID":
				word = f.Endpoint(`"rate": 0`, nil).ID
			}
			args = append(args, strings.ReplaceAll(word, `"`, ""))
		}
		f.MustRun(args...)
	}
	for _, query := range captures("(?s)```sql(.+?)```", runbook) {
		f.DB().MustExec(query)
	}
}
