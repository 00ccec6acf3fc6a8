label: "Malmö"
nested: {list: [1, 2.5, null]}
