"""How the trees and the support that different models give for one alignment differ."""
