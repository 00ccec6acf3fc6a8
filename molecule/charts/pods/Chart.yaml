apiVersion: v2
name: pods
version: 1.0.0
appVersion: "7.1"
