"""Users' files: alignments, trees and amino-acid matrices."""
