package host

import "github.com/wasmpipe/wasmpipe/runtime/internal/kafka"

// connectKafka gives a plugin with a Kafka grant its producer.
func (p *Plugin) connectKafka() error {
	access, err := kafka.NewAccess(p.spec.Auth, p.spec.TLS, p.spec.Log)
	if err == nil {
		p.services.Kafka = kafka.NewProducer(access)
	}
	return err
}
