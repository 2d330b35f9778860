apiVersion: v2
name: hookline
description: A self-hosted service that signs, delivers, retries and records your product's webhooks.
version: 0.3.0
appVersion: 0.3.0
