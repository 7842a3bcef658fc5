def register(params)
  @field = params["field"]
end

def filter(event)
  items = event.get(@field)
  return [event] unless items
  return items unless items.is_a?(Array)

  items.map { |item| event.clone.tap { |copy| copy.set(@field, item) } }
end
