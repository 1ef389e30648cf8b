"""Installs us into agents, shells and service managers, and takes us out again."""
