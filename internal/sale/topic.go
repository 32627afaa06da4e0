package sale

// Topic is one of Sluice's two Kafka topics, without the installation's prefix.
type Topic string

// Intents wait for the drain; events tell of each change of an order.
const (
	Intents Topic = "intents"
	Events  Topic = "events"
)

// Place is where a message lies in a topic.
type Place struct {
	Partition int
	Offset    int64
}
