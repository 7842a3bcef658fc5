package config

// LoadText is Load for a pipeline file that is in no file. Messages call it name, and its relative paths start at dir.
func LoadText(name, dir, text string, schemas Schemas) (*Config, error) {
	return newLoader(Request{}, schemas).load([]*source{newSource(name, dir, []byte(text))}, nil)
}
