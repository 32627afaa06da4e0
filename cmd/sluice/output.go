package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/progress"
	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/sluice/sluice/internal/api"
)

// remote is the settings of every command that calls the admin API.
type remote struct {
	api.Client `embed:"" group:"Connection"`
	JSON       bool `name:"json" env:"-" help:"Print JSON for scripts."`
}

// call sends one request, and prints the answer as JSON or through show.
func call[T any](ctx context.Context, r *remote, method, path string, request any, show func(*T)) error {
	var reply T
	if err := r.Do(ctx, method, path, request, &reply); err != nil {
		return err
	}
	r.print(&reply, func() { show(&reply) })
	return nil
}

func (r *remote) print(v any, show func()) {
	if !r.JSON {
		show()
		return
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(v)
}

// printTable prints rows under an optional header.
func printTable(header table.Row, rows ...table.Row) {
	t := table.NewWriter()
	t.SetOutputMirror(os.Stdout)
	t.SetStyle(table.StyleLight)
	t.Style().Options = table.OptionsNoBordersAndSeparators
	t.SuppressTrailingSpaces()
	if header != nil {
		t.AppendHeader(header)
	}
	for _, row := range rows {
		for i, cell := range row {
			switch cell := cell.(type) {
			case time.Time:
				row[i] = cell.UTC().Format(time.RFC3339)
			case string:
				row[i] = printable(cell)
			}
		}
		t.AppendRow(row)
	}
	t.Render()
}

// printable keeps users' text from acting on the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

// printFields prints an object a field a line, under the names that the API uses.
func printFields[T any](v *T) {
	var fields map[string]json.RawMessage
	text, _ := json.Marshal(v)
	_ = json.Unmarshal(text, &fields)
	var rows []table.Row
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var items []json.RawMessage
		if json.Unmarshal(fields[name], &items) != nil || len(items) == 0 {
			items = []json.RawMessage{fields[name]}
		}
		for _, item := range items {
			value := string(item)
			if item[0] == '"' {
				_ = json.Unmarshal(item, &value)
			}
			rows, name = append(rows, table.Row{name, value}), ""
		}
	}
	printTable(nil, rows...)
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// track shows a progress bar on a terminal until done is called.
func track(what string, total int) (add func(int), done func()) {
	if !isTerminal(os.Stderr) {
		return func(int) {}, func() {}
	}
	tracker, writer, rendered := &progress.Tracker{Message: what, Total: int64(total)}, progress.NewWriter(), make(chan struct{})
	writer.SetOutputWriter(os.Stderr)
	writer.SetAutoStop(true)
	writer.SetUpdateFrequency(100 * time.Millisecond)
	writer.AppendTracker(tracker)
	go func() {
		defer close(rendered)
		writer.Render()
	}()
	return func(n int) { tracker.Increment(int64(n)) }, func() {
		tracker.MarkAsDone()
		<-rendered
	}
}

// moment is a flag's time. It needs a zone, since the operator's and the servers' may differ.
type moment struct{ time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	given := strings.Replace(strings.TrimSpace(string(text)), " ", "T", 1)
	if offset, err := time.ParseDuration(given); given == "now" || err == nil && strings.ContainsAny(given[:1], "+-") {
		m.Time = time.Now().Add(offset).Truncate(time.Millisecond)
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if m.Time, err = time.Parse(layout, strings.ToUpper(given)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q must be a time with a zone (2027-03-01T10:00Z, 2027-03-01T11:00+01:00), now, +10m or -2h", text)
}

func (m *moment) orNil() *time.Time {
	if m == nil {
		return nil
	}
	return &m.Time
}
