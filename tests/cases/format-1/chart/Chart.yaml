apiVersion: v2
name: stored
version: 1.0.0
