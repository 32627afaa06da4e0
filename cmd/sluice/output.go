package main

import (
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
)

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
				row[i] = utc(cell)
			case string:
				row[i] = printable(cell)
			}
		}
		t.AppendRow(row)
	}
	t.Render()
}

func printMore(after any) { fmt.Printf("For more, add --after %s\n", after) }

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }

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

func largestFirst[K ~string](counts map[K]int) string {
	if len(counts) == 0 {
		return "none"
	}
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b K) int { return counts[b] - counts[a] })
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprintf("%d %s", counts[name], name)
	}
	return strings.Join(parts, ", ")
}
