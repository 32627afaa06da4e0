package samples

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func lines(text string) [][]byte {
	return bytes.Split([]byte(strings.TrimSuffix(text, "\n")), []byte("\n"))
}

func dumpDatabase(f *fleettest.Fleet) string {
	dump, err := exec.CommandContext(f.T.Context(), "pg_dump", "--column-inserts", "--no-owner", "--no-privileges", f.Stores.DatabaseURL).Output()
	must(f.T, err)
	// Comments, psql's commands, and a setting that Postgres 15 lacks.
	return regexp.MustCompile(`(?m)^(--.*|\\.*|SET transaction_timeout.*)?\n`).ReplaceAllString(string(dump), "")
}

func loadDatabase(f *fleettest.Fleet, dump string) {
	db := sqlx.MustOpen("postgres", f.Stores.DatabaseURL) // of its own, as the dump empties the search path
	defer db.Close()
	_, err := db.Exec(dump)
	must(f.T, err)
}

// dumpRedis gives one command a line, with quoted arguments, and keys without their prefix.
func dumpRedis(f *fleettest.Fleet) string {
	ctx, redis := f.T.Context(), f.Redis()
	var dump strings.Builder
	for _, key := range slices.Sorted(slices.Values(redis.Keys(ctx, f.Stores.Prefix+":*").Val())) {
		name := strings.TrimPrefix(key, f.Stores.Prefix)
		switch kind := redis.Type(ctx, key).Val(); kind {
		case "string":
			fmt.Fprintf(&dump, "SET %q %+q\n", name, redis.Get(ctx, key).Val())
		case "hash":
			fields := redis.HGetAll(ctx, key).Val()
			for _, field := range slices.Sorted(maps.Keys(fields)) {
				fmt.Fprintf(&dump, "HSET %q %+q %+q\n", name, field, fields[field])
			}
		case "zset":
			for _, z := range redis.ZRangeWithScores(ctx, key, 0, -1).Val() {
				fmt.Fprintf(&dump, "ZADD %q %q %+q\n", name, strconv.FormatFloat(z.Score, 'f', -1, 64), z.Member)
			}
		case "none": // gone since it was listed
		default:
			f.T.Fatalf("%s is a %s, which the samples have no form for", key, kind)
		}
	}
	return dump.String()
}

// loadRedis makes the ready marks name this Redis. The sales would otherwise be rebuilt, and the samples go unread.
func loadRedis(f *fleettest.Fleet, dump string) {
	ctx, redis := f.T.Context(), f.Redis()
	primary := redis.InfoMap(ctx, "replication").Item("Replication", "master_replid")
	quoted := regexp.MustCompile(`"(\\.|[^"\\])*"`)
	for line := range strings.Lines(dump) {
		command := []any{strings.Fields(line)[0]}
		for i, word := range quoted.FindAllString(line, -1) {
			argument, err := strconv.Unquote(word)
			must(f.T, err)
			if i == 0 {
				argument = f.Stores.Prefix + argument
			} else if i == 2 && command[2] == "ready" {
				argument = primary
			}
			command = append(command, argument)
		}
		must(f.T, redis.Do(ctx, command...).Err())
	}
}

func openQueue(f *fleettest.Fleet) *queue.Queue {
	q, err := queue.Open(queue.Config{Brokers: f.Stores.KafkaBrokers}, f.Stores.Prefix, "test", slog.New(slog.DiscardHandler))
	must(f.T, err)
	f.T.Cleanup(q.Close)
	return q
}

// stray is put on both topics by someone else. Its samples are a failed order and an alarm.
const stray = "not a message"

func dumpTopic(f *fleettest.Fleet, topic sale.Topic) string {
	q := openQueue(f)
	spans, err := q.Bounds(f.T.Context(), topic)
	must(f.T, err)
	var dump strings.Builder
	must(f.T, q.Scan(f.T.Context(), topic, spans, func(messages []queue.Message) error {
		for _, m := range messages {
			if string(m.Value) != stray {
				fmt.Fprintf(&dump, "%s\n", m.Value)
			}
		}
		return nil
	}))
	return dump.String()
}

func loadTopic(f *fleettest.Fleet, topic sale.Topic, dump string) {
	q := openQueue(f)
	storetest.Eventually(f.T, "Kafka takes the messages", func() bool {
		_, err := q.Publish(f.T.Context(), topic, lines(dump))
		return err == nil
	})
}
