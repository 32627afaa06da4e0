package queue

import (
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/sluice/sluice/internal/sale"
)

func TestRotationPassesOverPartitionsThatCannotTakeAWrite(t *testing.T) {
	brokers := []kafka.Broker{{ID: 0, Host: "a"}, {ID: 1, Host: "b"}, {ID: 2, Host: "c"}}
	partitions := []kafka.Partition{
		{ID: 0, Replicas: brokers}, // no leader
		{ID: 1, Leader: brokers[0], Replicas: brokers, Isr: brokers[:1]},
		{ID: 2, Leader: brokers[1], Replicas: brokers, Isr: brokers},
		{ID: 3, Leader: brokers[2], Replicas: brokers, Isr: brokers[1:]},
	}
	var r rotation
	if p, ok := r.next(sale.Intents, partitions[:2]); ok {
		t.Fatalf("picked partition %d", p.ID)
	}
	r.shun(1)
	for range partitions {
		if p, _ := r.next(sale.Intents, partitions); p.ID != 3 {
			t.Fatalf("picked partition %d, want 3", p.ID)
		}
	}
	if p, ok := r.next(sale.Intents, partitions[:3]); !ok || p.ID != 2 {
		t.Fatal("a broker that failed was not tried though no other was left")
	}
}
